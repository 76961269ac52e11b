from cgpcore.searches.rates.search import RateSearch as start_rates
def check_rates(*a): pass
