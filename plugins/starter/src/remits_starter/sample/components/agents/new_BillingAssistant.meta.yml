description: Answers questions about balances.
tools: [Open Balance]
maxTurns: 4
