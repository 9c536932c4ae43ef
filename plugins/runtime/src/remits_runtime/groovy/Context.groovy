/** The base class of every component. Each method is one call to the platform, which gives it its meaning. */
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

    Object action(Object name, Object input = [:]) { remitsWorker.ask('action', [name: "$name", input: input]) }

    Object action(Map input, String name) { action((Object) name, (Object) input) }

    void log(Object message) { log([:], message) }

    void log(Map fields, Object message) { remitsWorker.ask('log', [message: "$message", fields: fields]) }

    void report(Map values) { remitsWorker.ask('report', [values: values]) }
}
