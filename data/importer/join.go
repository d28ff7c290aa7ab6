package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beliefscope/data/importer/internal/arrays"
	"beliefscope/internal/table"
)

// join matches the table's rows to the activations': by id where both have
// ids, and otherwise in order.
func (a *activations) join(o Options, s *sheet) error {
	first := a.members[0]
	if rows := len(s.Lines); first.Shape[0] != rows {
		hint := "save one row of activations for each row of the table"
		if first.Shape[1] == rows {
			hint = "its second axis has that length, so swap the first two axes"
		}
		return fmt.Errorf("the array %s has %d rows, but %s has %d; %s", first, first.Shape[0], s.name, rows, hint)
	}
	member := a.idMember(o, s)
	if o.IDs != "" && member == nil {
		name, inner := splitMember(o.IDs)
		other, err := arrays.Open(name)
		if err != nil {
			return fmt.Errorf("--ids %s is none of its members, %s, nor another file of arrays: %w", o.IDs, describeAll(a.file.Arrays), err)
		}
		defer other.Close()
		i := slices.IndexFunc(other.Arrays, func(m *arrays.Array) bool { return m.Name == inner || inner == "" && len(other.Arrays) == 1 })
		if i < 0 {
			return fmt.Errorf("--ids must name one of %s, as FILE:MEMBER", describeAll(other.Arrays))
		}
		member = other.Arrays[i]
	}
	if member == nil {
		if o.ID != "" {
			return errors.New("there is no member ids to join --id to; name the array of ids with --ids")
		}
		a.source = count(len(s.Lines))
		s.notes = append(s.notes, "Rows and activations are paired in order, as there are no ids")
		return nil
	}
	column, found := s.first(member.Name, strings.TrimSuffix(member.Name, "s"), "id")
	if o.ID != "" {
		var err error
		if column, err = s.column(o.ID); err != nil {
			return fmt.Errorf("%s has %w", s.name, err)
		}
	} else if !found && o.IDs != "" {
		return fmt.Errorf("%s has no column id to join --ids to; name the column with --id", s.name)
	} else if !found {
		a.source = count(len(s.Lines))
		s.warnf("%s has the member %s but the table has no column id, so rows and activations are paired in order; join them with --id COLUMN", a.path, member)
		return nil
	}
	return a.joinByID(member, column, s)
}

// idMember finds the ids among the activations file's own arrays.
func (a *activations) idMember(o Options, s *sheet) *arrays.Array {
	names := []string{o.IDs}
	if o.IDs == "" {
		id := cmp.Or(o.ID, "id")
		names = []string{id, id + "s", "ids", "id"}
		for _, c := range s.Columns {
			if o.ID == "" && strings.HasSuffix(c.Name, "_id") && len(slices.Compact(slices.Sorted(slices.Values(labels(c))))) == len(s.Lines) {
				names = append(names, c.Name, c.Name+"s")
			}
		}
	}
	for _, name := range names {
		for _, m := range a.file.Arrays {
			if strings.EqualFold(m.Name, name) && (o.IDs != "" || len(m.Shape) == 1) {
				return m
			}
		}
	}
	return nil
}

func (a *activations) joinByID(member *arrays.Array, column table.Column, s *sheet) error {
	if member.Kind != arrays.Label || !slices.Equal(member.Shape, []int{len(s.Lines)}) {
		return fmt.Errorf("the ids %s must be %d integers or strings; save them as numpy.array(ids, dtype=str), since pickles are never loaded", member, len(s.Lines))
	}
	if err := member.Load(); err != nil {
		return err
	}
	places := map[string]int{}
	for place, id := range member.Labels() {
		if earlier, repeated := places[id]; repeated {
			return fmt.Errorf("id %.80q is repeated in %s, at rows %d and %d; ids must be unique", id, member, earlier, place)
		}
		places[id] = place
	}
	lines := map[string]int{}
	for row, id := range labels(column) {
		place, found := places[id]
		if !found {
			return fmt.Errorf("id %.80q, on line %d of %s, is missing from %s; both must hold the same ids, spelt alike", id, s.Lines[row], s.name, member)
		}
		if earlier, repeated := lines[id]; repeated {
			return fmt.Errorf("id %.80q is repeated in %s, on lines %d and %d; ids must be unique", id, s.name, earlier, s.Lines[row])
		}
		lines[id] = s.Lines[row]
		a.source = append(a.source, place)
	}
	s.notes = append(s.notes, "Rows are joined to activations by "+column.Name)
	return nil
}
