// Package games is the contract between a game and whatever plays or studies it.
//
// A [Game] plays one episode from the point of view of one seat, the subject. It
// shows the subject a series of [Moment] values. Each holds the text that the
// seat may know, and beside it the right answers: the exact posterior over each
// [Hidden] variable, and the expected payoff of each option. Only the [View] and
// the questions are ever shown to a model.
//
// The packages matrix, kuhn, chameleon and hanabi hold the built-in games. Each
// is a struct of settings whose zero value works, and each takes a [Wording] that
// replaces parts of its prompt. Package gamefile reads a game from a YAML file,
// as it does the built-in "bargain". Beside its rules, each [Study] of a game names one
// way to record it. A new game implements Game, and [Paired] or [Chained] if it
// can; its exported fields are its settings, and package gametest checks it.
//
// Invariants: all chance comes from the generator passed in; probabilities sum
// to 1; and nothing in a Moment but Truth and Value depends on what the seat
// cannot see. A value of a hidden variable that an observation rules out has
// evidence -Inf there.
package games
