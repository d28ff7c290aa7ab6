// Package gametest checks a game by playing it at random. Every built-in game
// passes it, and a new one should before it is recorded:
//
//	if err := gametest.Check(myGame, gametest.Options{}); err != nil {
//		t.Fatal(err)
//	}
//
// Check requires that
//
//   - moments are well formed, their text grows by appending, an illegal choice
//     is refused and the subject's errors come back;
//   - an episode replays exactly from its seed;
//   - posteriors sum to 1, follow from the evidence and are calibrated against
//     the truth, and Payoffs predict the payoff;
//   - redrawing what the seat cannot see changes neither its text nor anything
//     computed for it;
//   - a Paired or Chained game keeps those promises too.
//
// All draws are seeded, so a game passes or fails the same way every time.
// Playthrough prints one episode, to read and to keep as a golden file.
package gametest
