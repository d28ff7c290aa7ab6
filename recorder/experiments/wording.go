package experiments

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/internal/hub"
	"beliefscope/recorder/internal/backend"
)

// wordingFor gives the setting "wording" that suits a subject in a study, where the caller
// gives none: for a trained player the one that it learnt, and for a language model the study's.
func wordingFor(s backend.Subject, study games.Study) (string, error) {
	if can, err := s.Can(); err != nil || !can.ReadsText || study.Wording == "" {
		return "", err
	}
	var recipe struct {
		Lessons  string `json:"lessons_hash"`
		Settings map[string]string
	}
	if info, absent := os.Stat(s.Model); absent == nil && info.IsDir() {
		if err := hub.ReadJSON(filepath.Join(s.Model, "recipe.json"), &recipe); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if recipe.Lessons == "" {
		return study.Wording, nil
	}
	kept := filepath.Join(s.Model, schema.PlayerWording)
	if _, absent := os.Stat(kept); absent != nil {
		kept = ""
	}
	return cmp.Or(kept, recipe.Settings[schema.WordingSetting]), nil
}
