package figures

func init() {
	register(
		definition{"belief-readout", brokenLinks, "Internal beliefs are far more accurate than the ones a model puts into words.", drawReadout},
		definition{"belief-layers", brokenLinks, "The hidden variable can be read linearly from a model's hidden states.", drawLayers},
		definition{"belief-hops", brokenLinks, "Beliefs lose accuracy with each step of reasoning.", drawHops},
		definition{"belief-position", brokenLinks, "Beliefs lean on the first and the last rounds of a history.", drawPosition},
		definition{"belief-coherence", brokenLinks, "Belief updates drift from Bayes' rule as a game goes on.", drawCoherence},
		definition{"action-steering", brokenLinks, "Steering the internal belief moves the action only weakly.", drawSteering},
		definition{"action-conditioning", brokenLinks, "A belief stated in the prompt moves the action more than a steered one, and neither reliably pays.", drawConditioning},
		definition{"action-payoff", brokenLinks, "Best-responding to its own decoded belief would pay a model more than its play does.", drawPayoff},
		definition{"action-order", brokenLinks, "The option that is listed first is chosen too often.", drawOrder},
	)
}
