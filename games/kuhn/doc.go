// Package kuhn is Generalized Kuhn Poker, with a solver and exact beliefs.
//
// Each of 2 to 4 players pays an ante of 1 and is dealt one private card from a
// deck of distinct ranks. In each of 1 to 3 rounds the players still in check or
// bet in seat order; after a bet each of the others calls or folds. The highest
// card still in takes the pot. The zero [Rules] are classic Kuhn poker.
//
// A [Strategy] says how every seat plays. [Rules.Solve] finds one by CFR+, and
// [Rules.Strategy] states any other; its values, best responses and NashConv are
// exact. [Game] seats a subject against a strategy or a model, with the posterior
// over the opponents' cards and the expected payoff of each move.
//
// Seats and cards count from 0. A setting with more than a million betting
// histories times cards is refused.
package kuhn
