package schema

// Hanabi's conditions say what the notes in a prompt hold.
const (
	Raw      = "raw"       // nothing
	Loop     = "loop"      // the convention that a probe reads, as a rule
	LoopVerb = "loop+verb" // that rule, and the move that it implies for this hint
	Told     = "told"      // the true convention, as a rule
	ToldVerb = "told+verb" // that rule, and the move that it implies
	Ceiling  = "ceiling"   // no prompt: code is the receiver
)

// NoteConditions lists the conditions in which a model plays, in the paper's order.
func NoteConditions() []string { return []string{Raw, Loop, LoopVerb, Told, ToldVerb} }
