// Package hanabi is two-player Hanabi with hint conventions, after Jeong, Yang
// and Yoon (arXiv 2610.08129).
//
// There are 3 colours of 5 ranks, hands of 5, and a score from 0 to 15. A player
// sees only the partner's hand. Each gives hints by its own fixed [Convention],
// and must infer the partner's. The copies per rank (3, 2, 2, 2, 1), the 2 hint
// tokens and the 8 lives are this package's choices.
//
// [Deal] starts a [State]. Bots make every move but one: the answer to a hint,
// which is left to the caller ([State.Advance], then [State.Respond]), to a
// [Receiver] ([State.Run]) or to the bot ([State.Step]). At any point
// [State.Prompt] gives a seat's text and [State.Posterior] its exact belief.
// [Game] offers the same as a games.Game.
//
// Seats are 0 and 1, and slots count from 0 at the left. Cards shift left, and
// the draw goes rightmost.
package hanabi
