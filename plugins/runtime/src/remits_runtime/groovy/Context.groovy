/** The base class of every component. Each method is one call to the platform, which gives it its meaning. */
abstract class Context extends Script {
    Worker remitsWorker
    Cases remitsCases

    void test(String name, Closure body) { remitsCases.declare(name, body) }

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
