final REVIEW_ABOVE = 10_000

def invoice = input.document
if (invoice.status == 'rejected') {
    alert("An invoice was rejected: ${invoice.problem}", 'ERROR', invoice: invoice.id)
} else if (invoice.amount > REVIEW_ABOVE) {
    alert('A large invoice needs review', invoice: invoice.id)
}
