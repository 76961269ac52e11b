"""Who breeds and who survives. These parts see a population's scores, and none of its genes."""
