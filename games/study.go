package games

// A Study is one way to record a game. The record command knows it by Name.
type Study struct {
	Name, Summary string
	Design        Design
	// Episodes is how many are recorded unless the caller says otherwise.
	Episodes int
	// Game holds the default settings. Its exported fields are the settings that a
	// caller may change, under their JSON names.
	Game Game
	// Wording, if set, is the game's setting "wording" for a language model, unless the caller gives one.
	Wording string
}

// A Design says what a model is asked about a game.
type Design int

// The designs.
const (
	// Playing asks for the belief and the action at every moment.
	Playing Design = iota
	// Tracking is Playing without the stated distribution, its slowest question.
	Tracking
	// Hopping asks each question of a [Chained] game's chain.
	Hopping
	// Steering edits the belief in a [Paired] game, and watches the action.
	Steering
)

// Widener is a game whose trained players should meet more than its studies show.
type Widener interface {
	// Widen returns the game with settings whose episodes include its own.
	Widen() Game
}

// Loader is a game with settings that name files. Its method has a pointer receiver.
type Loader interface {
	// Files gives, by the setting's name, the function that reads the file into the game.
	Files() map[string]func(path string) error
}

// Load replaces w with the file's wording, as [Loader] needs.
func (w *Wording) Load(path string) (err error) {
	*w, err = LoadWording(path)
	return err
}
