package backend

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"beliefscope/recorder/model"
)

// Subject names a model, and says how it is run. A field with a flag is that flag of the
// record command. One that is also local suits a machine, and changes no answer.
type Subject struct {
	// Model is a hub name, a folder, a server's name for a model, trained:NAME or planted:NAME.
	Model, Backend string

	Adapter         string        `flag:"adapter"`
	AllowPickle     bool          `flag:"allow-pickle"`
	DType           string        `flag:"dtype"`
	Revision        string        `flag:"revision"`
	Samples         int           `flag:"samples"`
	TrustRemoteCode bool          `flag:"trust-remote-code"`
	Random          bool          `flag:"random-weights"`
	Python          string        `flag:"python,local"`
	Device          string        `flag:"device,local"`
	BaseURL         string        `flag:"base-url,local"`
	Concurrency     int           `flag:"concurrency,local"`
	Timeout         time.Duration `flag:"timeout,local"`

	// Seed draws the random weights.
	Seed uint64
	// Game says which shipped player a name means.
	Game string
	// Alias, if set, stands for Model in what is recorded.
	Alias string
	// Beside is an open model, whose weights are shared if they are this subject's.
	Beside   model.Model
	Progress io.Writer
}

type flag struct {
	name  string
	value any
	local bool
}

// flags lists those that are set.
func (s Subject) flags() (set []flag) {
	for field, value := range reflect.ValueOf(s).Fields() {
		if name, local := strings.CutSuffix(field.Tag.Get("flag"), ",local"); name != "" && !value.IsZero() {
			set = append(set, flag{name, value.Interface(), local})
		}
	}
	return set
}

// Words gives the part of a command that names the subject, on any machine.
func (s Subject) Words() []string {
	words := []string{"--model", s.Model}
	if s.Backend != "" {
		words = append(words, "--backend", s.Backend)
	}
	for _, f := range s.flags() {
		switch {
		case f.value == true:
			words = append(words, "--"+f.name)
		case !f.local:
			words = append(words, "--"+f.name, fmt.Sprint(f.value))
		}
	}
	if s.BaseURL != "" { // a recording is shared, and the address is private
		words = append(words, "--base-url", "URL")
	}
	return words
}

// Unpacked puts a shipped player's folders in the place of its name.
func (s Subject) Unpacked() (Subject, error) {
	if registry[s.Backend].Remote {
		return s, nil
	}
	folder, adapter, err := Unpack(s.Model, s.Game)
	switch {
	case folder == "" || err != nil:
		return s, err
	case adapter != "" && s.Adapter != "":
		return s, Refusef("%s is a tuned player, and takes no second adapter: give the player that it was tuned from", s.Model)
	}
	s.Alias, s.Model, s.Adapter = cmp.Or(s.Alias, s.Model), folder, cmp.Or(adapter, s.Adapter)
	return s, nil
}

// Open starts the model.
func (s Subject) Open(ctx context.Context) (model.Model, error) {
	local, b, err := s.resolve()
	if err != nil {
		return nil, err
	}
	m, err := b.Open(ctx, local)
	if err != nil || local.Alias == "" {
		return m, err
	}
	return Aliased(m, local.Model, local.Alias, s.Adapter), nil
}

func (s Subject) resolve() (Subject, Backend, error) {
	b, err := s.Can()
	if err == nil {
		s, err = s.Unpacked()
	}
	return s, b, err
}

// Aliased gives a player the same name on every machine, in place of its folder's. Adapter
// is the user's, if any: one that is a part of the player goes unnamed.
func Aliased(m model.Model, folder, alias, adapter string) model.Model {
	info := m.Info()
	info.Name, info.Adapter = strings.Replace(info.Name, folder, alias, 1), adapter
	return aliased{m, info}
}

type aliased struct {
	model.Model
	info model.Info
}

func (a aliased) Info() model.Info { return a.info }

func (a aliased) Untrained(ctx context.Context) (model.Model, error) {
	return model.Untrained(ctx, a.Model)
}
