/** A call on the context failed: the platform refused it, or the component that it ran threw. */
class ComponentError extends RuntimeException {
    final Map failure

    ComponentError(Map failure) {
        super((String) failure.message)
        this.failure = failure
    }

    /** The platform's code, such as `SCHEMA_VIOLATION`, or the name of the exception. */
    String getType() { failure.type }
}
