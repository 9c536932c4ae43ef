description: Lowers an invoice's balance, and marks it paid at zero.
