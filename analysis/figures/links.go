package figures

func init() {
	declare(brokenLinks, readoutFinding, layersFinding, hopsFinding, positionFinding, coherenceFinding,
		steeringFinding, conditioningFinding, payoffFinding, orderFinding)
}

// twin names the series of a subject's Bayesian twin.
func (s subject) twin() string { return s.panel("Bayesian twin (synthetic)") }

const twinCaption = "The Bayesian twin is the exact posterior, passed through the subject's own rising curve. "
