// Package matrix holds two-player matrix games.
//
// A [Game] is any pair of payoff matrices. [Game.Solve] lists its Nash
// equilibria, [LoadNFG] reads one from a Gambit file, and [Families] samples the
// 15 classic kinds that the transfer experiment uses. Both matrices are indexed
// by the row player's action and then the column player's. Methods other than
// Check and Solve assume a Game that passes Check.
//
// [Repeated] is the game that a model plays: a 2x2 game against a fixed opponent
// whose type or mixed strategy must be inferred from its past moves. [Sequence] shows
// those moves alone, as plain text.
package matrix
