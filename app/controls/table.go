package controls

// A line is one recording of a shipped player.
type line struct {
	// player is a name after "trained:". With "untrained" it is the first player of
	// the experiment in this table, with random weights: the null of its probes.
	player, experiment string
	// episodes is kept small, as every line is recorded on the reader's machine. Zero is the experiment's own number.
	episodes int
	// set changes settings. That of probes names the experiment of an earlier line of this player.
	set settings
	// figures lists those that show the recording.
	figures string
}

type settings = map[string]string

const (
	untrained = "untrained"
	// unheeding is no trained player, but a planted agent that acts only on a belief that it is told.
	unheeding = "planted:bayesian,coupling=0"
)

var (
	// Unless the types are shuffled, a probe reads them from any network.
	shuffled  = settings{"shuffle_types": "true"}
	unstated  = settings{"shuffle_types": "true", "skip_stated": "true"}
	fewBoards = settings{"train": "120"}
	probes    = settings{"probes": "hanabi"}
)

// table sets, in each figure, a player that has the effect beside one that lacks it.
var table = []line{
	{"wired", "matrix-type", 500, shuffled, "belief-readout belief-layers action-payoff action-order"},
	{"misreports", "matrix-type", 300, unstated, "belief-readout"},
	{"knows", "matrix-type", 300, unstated, "action-payoff"},
	{"biased", "matrix-type", 300, unstated, "action-order"},
	{untrained, "matrix-type", 500, unstated, "belief-readout belief-layers action-payoff"},
	{"wired", "matrix-hops", 150, shuffled, "belief-hops"},
	{"knows", "matrix-hops", 150, shuffled, "belief-hops"},
	{"wired", "matrix-position", 300, shuffled, "belief-position"},
	{"biased", "matrix-position", 300, shuffled, "belief-position"},
	{untrained, "matrix-position", 300, shuffled, "belief-position"},
	{"wired", "matrix-rounds", 200, shuffled, "belief-coherence"},
	{"biased", "matrix-rounds", 500, shuffled, "belief-coherence"},
	{untrained, "matrix-rounds", 100, shuffled, "belief-coherence"},
	{"wired", "matrix-steering", 60, nil, "action-steering action-conditioning"},
	{"plays", "matrix-steering", 200, nil, "action-steering action-conditioning"},
	{unheeding, "matrix-repair", 200, nil, "link-repair"},
	{"knows", "matrix-repair", 200, nil, "link-repair"},

	{"follows", "hanabi", 100, fewBoards, "hanabi-knowing hanabi-turns hanabi-doing"},
	{untrained, "hanabi", 60, settings{"train": "120", "games": "0"}, "hanabi-knowing hanabi-turns"},
	{"follows", "hanabi-crossplay", 24, settings{"probes": "hanabi", "partners": `["trained:obeys"]`}, "hanabi-crossplay"},
	{"follows", "hanabi-reversal", 120, nil, "hanabi-reversal"},
	{"follows", "hanabi-transfer", 400, probes, "hanabi-transfer"},
	{"follows", "hanabi-readouts", 60, probes, "hanabi-readouts"},
	{"follows", "hanabi-lora", 60, probes, "hanabi-lora"},

	{"reads", "transfer", 0, nil, "transfer-matrix transfer-asymmetry transfer-prediction"},
}
