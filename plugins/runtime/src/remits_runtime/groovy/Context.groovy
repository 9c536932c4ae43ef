/**
 * The base class of every component. Each method is one call to the platform, which gives it its meaning.
 *
 * Groovy leaves out defaults from the right, so a method with options and a further default needs an overload without options.
 */
abstract class Context extends Script {
    Worker remitsWorker
    Cases remitsCases

    void test(Map options = [:], String name, Closure body) { remitsCases.declare(name, options, body) }

    void setupSuite(Closure body) { test('(setup suite)', body) }

    void setup(Closure body) { test('(setup)', body) }

    void teardown(Closure body) { test('(teardown)', body) }

    void teardownSuite(Closure body) { test('(teardown suite)', body) }

    void skip(String reason) { remitsWorker.ask('skip', [reason: reason]) }

    void measure(Map values) { remitsWorker.ask('measure', [values: values]) }

    byte[] artifact(String name, long offset = 0, Long length = null) {
        ByteArrayOutputStream content = new ByteArrayOutputStream()
        String piece
        while (piece = remitsWorker.ask('artifact', [name: name, offset: offset, length: length, read: content.size()])) {
            content.write(Base64.decoder.decode(piece))
        }
        content.toByteArray()
    }

    void raises(String text = '', Closure block) { Cases.raises(text, block) }

    /** Any call by its name, such as one that a plugin adds. */
    Object contextCall(Map arguments = [:], String name) { remitsWorker.ask(name, arguments) }

    Documents documents(String collection) { new Documents(remitsWorker, collection) }

    DocumentFiles getFiles() { new DocumentFiles(remitsWorker) }

    void commit() { remitsWorker.ask('commit', [:]) }

    Object action(Object name, Object input = [:]) { remitsWorker.ask('action', [name: "$name", input: input]) }

    Object action(Map input, String name) { action((Object) name, (Object) input) }

    /** Options: `delaySeconds`, `at`, `key`. */
    Map event(Map options = [:], String action, Object input = [:]) {
        contextCall(options + [action: action, input: input], 'event')
    }

    Map event(String action, Object input) { event([:], action, input) }

    /** Options: `id` or `key`. */
    boolean cancelEvent(Map options) { contextCall(options, 'cancelEvent') }

    /** Options: `retries`, `backoffSeconds`. The closure gets a map with `key` and `attempt`. */
    Object step(Map options = [:], String name, Closure body) {
        remitsWorker.askWith(body, 'step', options + [name: name])
    }

    /** Options: `concurrency`. */
    List<Map> map(Map options = [:], String name, Object action, Object items) {
        Iterator rest = items.iterator()
        Map done = (Map) remitsWorker.askWith({ rest.take(500).toList() }, 'map', options + [name: name, action: "$action"])
        List results = done.results ?: [], page
        while (done.map && (page = contextCall('map.results', map: done.map, offset: results.size()))) results.addAll(page)
        results
    }

    /** Options: `seconds` or `until`. */
    void sleep(Map options, String name) { contextCall(options + [name: name], 'sleep') }

    /** Options: `timeoutSeconds`. */
    Object waitFor(Map options = [:], String name, String key) { contextCall(options + [name: name, key: key], 'waitFor') }

    void signal(String key, Object data = null) { contextCall('signal', key: key, data: data) }

    /** Options: `choices`, `timeoutSeconds`. */
    Map approval(Map options = [:], String name, String question) {
        contextCall(options + [name: name, question: question], 'approval')
    }

    /** Options: `channel`, `to`, `subject`. */
    Map notify(Map options = [:], String message) { contextCall(options + [message: message], 'notify') }

    /** Options: `days`, `hours`, `minutes`, `seconds`. */
    List travel(Map options = [:]) { contextCall(options, 'travel') }

    /** Options: `by`. */
    List answer(Map options = [:], String approval, String answer) {
        contextCall(options + [approval: approval, answer: answer], 'answer')
    }

    void failStep(String name, int times = 1) { contextCall('mishap', step: name, how: 'fail', times: times) }

    void crashStep(String name) { contextCall('mishap', step: name, how: 'crash') }

    Map alert(Map body = [:], String message, String type = 'WARNING') {
        contextCall('alert', message: message, type: type, body: body)
    }

    Map alert(String message, String type) { alert([:], message, type) }

    /**
     * Options: `url`, `method`, `body`, `form`, `files`, `params`, `headers`, `oauth`, `saveAs`, `followRedirects`,
     * `retries`, `timeoutSeconds`.
     */
    Map rest(Map request) { contextCall(Bodies.outgoing(request), 'rest') }

    Map rest(Map request = [:], String url) { rest(request + [url: url]) }

    Map rest(Map request = [:], String url, String method) { rest(request + [url: url, method: method]) }

    String secret(String name) { contextCall('secret', name: name) }

    String render(String name, Map data = null) { contextCall('render', name: name, data: data) }

    Object tool(String name, Map input = [:]) { contextCall('tool', name: name, input: input) }

    /** Options: `prompt`, `system`, `model`, `sessionId`, `options`, `files`, `schema`. */
    Map ai(Map question) { contextCall(question, 'ai') }

    Map ai(Map question = [:], String prompt) { ai(question + [prompt: prompt]) }

    /** Options: `input`, `sessionId`, `options`, `files`, `schema`. */
    Map agent(Map options = [:], String name, String message) {
        contextCall(options + [name: name, message: message], 'agent')
    }

    /** Options: `sessionId`, `first`, `last`. */
    Object ai_request_response(Map options) { contextCall(options, 'ai_request_response') }

    byte[] rawBody() {
        ByteArrayOutputStream content = new ByteArrayOutputStream()
        String piece
        while (piece = remitsWorker.ask('rawBody', [offset: content.size()])) content.write(Base64.decoder.decode(piece))
        content.toByteArray()
    }

    /** Options: `method`, `path`, `headers`, `query`, `files`, `visitor`. */
    Map reader(Map request = [:], String name, Object body = null) {
        Bodies.withUnpackedBody((Map) contextCall(Bodies.request(request, name, body), 'reader'))
    }

    Map reader(String name, Object body) { reader([:], name, body) }

    String page(Map request = [:], String name, Object body = null) {
        contextCall([method: body == null ? 'GET' : 'POST'] + Bodies.request(request, name, body), 'page')
    }

    String page(String name, Object body) { page([:], name, body) }

    Map visit(String name, Object body) { visit([:], name, body) }

    Map visit(Map request = [:], String name, Object body = null) {
        Map whole = [method: body == null ? 'GET' : 'POST'] + Bodies.request(request, name, body)
        Bodies.withUnpackedBody((Map) contextCall(whole, 'visit'))
    }

    /** An answer that sends the browser on. The named arguments become its query. */
    Map redirect(Map query = [:], String location) {
        String added = query.collect { name, value -> [name, value].collect { URLEncoder.encode("$it", 'UTF-8') }.join('=') }.join('&')
        [statusCode: 303, headers: [Location: added ? location + (location.contains('?') ? '&' : '?') + added : location]]
    }

    /** An answer that the browser saves as a file of this name. */
    Map download(String name, Object content, String contentType = 'application/octet-stream') {
        String disposition = "attachment; filename*=utf-8''${URLEncoder.encode(name, 'UTF-8').replace('+', '%20')}"
        [statusCode: 200, headers: ['Content-Type': contentType, 'Content-Disposition': disposition], body: content]
    }

    /** Options: `type`, `priority`, `tags`, `route`. */
    Map ticketFromEmail(Map ticket = [:], Map email, List files) {
        contextCall(ticket + [email: email, files: files*.subMap('id', 'name', 'size')], 'ticketFromEmail')
    }

    List<Map> records(String type) { contextCall('records', type: type) }

    Map contextForSaving() { contextCall('contextForSaving') }

    /** Options: `statusCode`, `method`, `headers`, `timeout`, `responses`. */
    void restMock(Map options = [:], String url, Object body = null) {
        List responses = options.responses.collect { Bodies.withPackedBody(it) }
        contextCall(options + [url: url, body: Bodies.packed(body), responses: responses], 'restMock')
    }

    void restMock(String url, Object body) { restMock([:], url, body) }

    List restRequests(String url) { restRequests([:], url) }

    List restRequests(Map options = [:], String url = '*') {
        contextCall(options + [url: url], 'restRequests').collect { Bodies.withUnpackedBody((Map) it) }
    }

    void secretMock(String name, String value = 'made-up') { contextCall('secretMock', name: name, value: value) }

    void aiMock(Object... replies) { contextCall('aiMock', replies: replies as List) }

    List runEvents() { contextCall('runEvents') }

    void log(Object message) { log([:], message) }

    void log(Map fields, Object message) { remitsWorker.ask('log', [message: "$message", fields: fields]) }

    void report(Map values) { remitsWorker.ask('report', [values: values]) }
}
