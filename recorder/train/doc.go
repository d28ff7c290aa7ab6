// Package train makes trained players: tiny transformers that learn one game from
// its exact posteriors and payoffs, on the prompts that the experiments use. A
// player is no language model. It shows what a measure finds in a real network
// whose wiring is known.
//
// [Run] writes an ordinary Hugging Face folder. Training goes by stages. A player stops
// after the stage of its name, except that "wired" goes on through "steered":
//
//	knows       learns the beliefs, and to choose among its actions at random
//	plays       also learns the best action
//	wired       also learns to answer by the state at the cue, whoever's that is
//	steered     also learns to do so when a noisy vector is added from the cue onward
//	misreports  after plays, learns to name the wrong value, and still to act well
//	biased      after plays, learns to lean on a history's ends and on the first option
//
// Invariants: a step's episodes depend only on the seed and the step, so a resumed
// run equals an unbroken one; and they come from streams that neither the held-out
// episodes nor any recording draws from.
package train
