/** The cases of one Test, in the order of declaration. */
class Cases {
    private final Map<String, Closure> declared = [:]

    void declare(String name, Closure body) {
        if (!name?.trim()) throw new IllegalArgumentException("a case needs a name: test('what it shows') { ... }")
        if (declared.containsKey(name)) throw new IllegalArgumentException("two cases are called '$name'")
        declared[name] = body
    }

    Object carryOut(Map order) {
        if (order.op == 'collect') return declared.keySet().toList()
        declared[(String) order.name].call()
        null
    }

    static void raises(String text, Closure block) {
        try {
            block.call()
        } catch (ComponentError error) {
            if ("${error.type}: ${error.message}".contains(text)) return
            throw error
        }
        throw new AssertionError((Object) "expected a failure with '$text', and there was none".toString())
    }
}
