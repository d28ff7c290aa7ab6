package experiments

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"beliefscope/games"
	"beliefscope/recorder/internal/adapters"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
)

// Setup is what the caller gives an [Entry] to build its experiment from.
type Setup struct {
	// Set changes settings by name. A value is JSON, or else plain text.
	Set map[string]string
	// Open opens a further model, as the recorded one was opened, for an
	// experiment that needs two. The empty name is the recorded model's. The
	// experiment closes it.
	Open func(ctx context.Context, name, adapter string) (model.Model, error)
	// Tune trains a LoRA adapter of the recorded model, and saves it in dir. It may leave the tests unanswered.
	Tune func(ctx context.Context, t backend.Tuning, dir string) ([]model.Answer, error)

	// canTune, unless nil, refuses what Tune would, on prompts of so many tokens.
	canTune func(r backend.Recipe, tokens int) error
	// largest, if not zero, limits the whole numbers that have no limit of their own.
	largest int64
	// ready, if not nil, holds adapters that need no tuning.
	ready *adapters.Set
	// files, if not nil, is given the path of each setting that names a file.
	files map[string]string
}

// ErrSetting marks a setting that an experiment does not have or cannot take.
var ErrSetting = errors.New("bad setting")

// Apply makes the changes in s.Set to the settings: pointers to structs of
// defaults, whose JSON names are the settings' names. It returns all the
// settings by name, for an experiment's manifest.
//
// The tags min and max limit a whole number, as in `json:"train" min:"20" max:"20000"`.
// The settings of an embedded struct or games.Game count too, and so do the files
// of a games.Loader.
func (s Setup) Apply(settings ...any) (map[string]any, error) {
	known := settingsByName{}
	for _, group := range settings {
		if err := known.add(reflect.ValueOf(group)); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Set)) {
		one, ok := known[name]
		if !ok {
			return nil, fmt.Errorf("%w: there is no %q: choose from %s", ErrSetting, name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		if err := one.change(name, s.Set[name], s.largest); err != nil {
			return nil, err
		}
		if one.load != nil && s.files != nil {
			s.files[name] = s.Set[name]
		}
	}
	values := map[string]any{}
	for name, one := range known {
		var value any
		text, err := json.Marshal(one.value.Interface())
		if err = cmp.Or(err, json.Unmarshal(text, &value)); err != nil {
			return nil, fmt.Errorf("the field %s cannot be a setting (%w): tag it `json:\"-\"`", name, err)
		}
		values[name] = value
	}
	return values, nil
}

// setting is a field of a struct or, if load is set, the path of a file.
type setting struct {
	value reflect.Value
	tag   reflect.StructTag
	load  func(path string) error
}

type settingsByName map[string]setting

// add finds the settings in the struct that pointer points to.
func (known settingsByName) add(pointer reflect.Value) error {
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("settings must be a pointer to a struct, not %s", pointer.Kind())
	}
	if loader, ok := pointer.Interface().(games.Loader); ok {
		for name, load := range loader.Files() {
			known[name] = setting{value: reflect.ValueOf(new("")).Elem(), load: load}
		}
	}
	return known.addFields(pointer.Elem())
}

func (known settingsByName) addFields(group reflect.Value) (err error) {
	for field, value := range group.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		embedded := field.Anonymous && name == ""
		switch {
		case embedded && value.Kind() == reflect.Struct:
			err = known.addFields(value)
		case name == "-" || !field.IsExported():
		case embedded && (value.Kind() == reflect.Interface || value.Kind() == reflect.Pointer):
			// The defaults are shared, so changes go to a copy.
			if inner := reflect.Indirect(reflect.ValueOf(value.Interface())); inner.Kind() == reflect.Struct {
				own := reflect.New(inner.Type())
				own.Elem().Set(inner)
				value.Set(own)
				err = known.add(own)
			}
		default:
			name = cmp.Or(name, field.Name)
			if _, taken := known[name]; taken {
				return fmt.Errorf("two settings are called %q: give the field %s another JSON name", name, field.Name)
			}
			known[name] = setting{value: value, tag: field.Tag}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// change sets a value. If largest is not zero, it limits a whole number that has no max tag.
func (s setting) change(name, text string, largest int64) error {
	encoded := []byte(text)
	if s.value.Kind() == reflect.String || !json.Valid(encoded) {
		encoded, _ = json.Marshal(text) // a string always encodes
	}
	// Going through JSON copies a default's lists and maps before they are written to.
	example, _ := json.Marshal(s.value.Interface())
	fresh := reflect.New(s.value.Type())
	if cmp.Or(json.Unmarshal(example, fresh.Interface()), json.Unmarshal(encoded, fresh.Interface())) != nil {
		return fmt.Errorf("%w: %s cannot be %s: write it as JSON, like its default, %s", ErrSetting, name, text, example)
	}
	s.value.Set(fresh.Elem())
	switch {
	case s.load != nil && text != "":
		return s.load(text)
	case s.value.CanInt():
		n := s.value.Int()
		if least, err := strconv.ParseInt(s.tag.Get("min"), 10, 64); err == nil && n < least {
			return atLeast(name, int(n), int(least))
		}
		most, err := strconv.ParseInt(s.tag.Get("max"), 10, 64)
		limited := name
		if err != nil {
			most, limited = cmp.Or(largest, math.MaxInt64), "any setting"
		}
		if n > most {
			return fmt.Errorf("%w: %s is %d, and the limit on %s is %d: give a smaller number", ErrSetting, name, n, limited, most)
		}
	}
	return nil
}

func atLeast(name string, value, least int) error {
	if value < least {
		return fmt.Errorf("%w: %s is %d: give %d or more", ErrSetting, name, value, least)
	}
	return nil
}
