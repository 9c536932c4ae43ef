/** What a component can leave in the JVM outside its own classes. A JVM that has any is not used again. */
class Leftovers {
    private final List before = state()
    private boolean changedMetaClass

    Leftovers() {
        GroovySystem.metaClassRegistry.addMetaClassRegistryChangeEventListener({ event ->
            if (event.newMetaClass != null) changedMetaClass = true
        } as MetaClassRegistryChangeEventListener)
    }

    boolean none() {
        !changedMetaClass && state() == before
    }

    private static List state() {
        ThreadGroup group = Thread.currentThread().threadGroup
        [
            TimeZone.default.ID, Locale.default, System.out, System.err, group.activeCount(),
            new HashMap(System.properties), new File('.').list() as Set, new File('/dev/shm').list()?.length,
            ProcessHandle.current().children().count(),
        ]
    }
}
