scripts = ['state', 'other_decks', 'like']
