def keywords = [
    travel: ['airport', 'flight', 'hotel', 'taxi', 'train'],
    meals: ['coffee', 'dinner', 'lunch'],
    office: ['desk', 'paper', 'toner'],
]

def words = input.line.toLowerCase().findAll(/\w+/)
def hits = keywords.collectEntries { category, known -> [category, known.count { it in words }] }
def best = hits.max { it.value }
[category: best.value ? best.key : 'other', rivals: hits.values().sum() - best.value]
