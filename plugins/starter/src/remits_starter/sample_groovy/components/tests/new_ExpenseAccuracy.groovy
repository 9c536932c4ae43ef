test('categorizes', corpus: 'expenses', better: [rivals: 'lower']) { example ->
    def answer = action('Categorize Expense', example.input)
    measure(rivals: answer.rivals)
    assert answer.category == example.expected
}
