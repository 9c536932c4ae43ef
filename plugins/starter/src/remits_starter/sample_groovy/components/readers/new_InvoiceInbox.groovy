if (input.body !instanceof Map) return [statusCode: 400, body: [problem: 'send one invoice, as a JSON object']]
try {
    [invoice: action('Post Invoice', input.body).id]
} catch (ComponentError error) {
    log('rejected', level: 'warning', problem: error.message)
    def kept = documents('invoices').add(amount: 0, status: 'rejected', problem: error.message)
    [statusCode: 422, body: [invoice: kept.id, problem: kept.problem]]
}
