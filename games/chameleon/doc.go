// Package chameleon is The Chameleon, a word game of hidden roles, after the
// rules in Karabag et al. (arXiv 2501.19398).
//
// Four players see a [Card] of words. One word is secret, and known to all but the
// chameleon. Each gives a one-word clue in seat order, then all vote at once, and
// a random dealer breaks a tie. The chameleon wins if another player is accused,
// or if it is caught and guesses the word.
//
// [Game] seats the subject as the chameleon, who infers the word, or as an
// informed player, who infers the chameleon's seat. Clues come from the card's
// own short list, so that the chance of each is known under every hidden state
// and the posteriors are exact, whether the others are scripted or a model.
//
// The built-in clue table is model-labelled, and [LoadCards] reads another.
package chameleon
