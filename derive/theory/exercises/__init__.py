"""What a handout teaches and asks: a general lesson, and exercises that the solver has solved."""
