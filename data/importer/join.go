package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"beliefscope/data/importer/internal/arrays"
	"beliefscope/internal/list"
	"beliefscope/internal/table"
)

// join matches the table's rows to the stack's: by id where both have ids, and
// otherwise in order.
func (st *stack) join(o Options, s *sheet, loose []*arrays.Array) error {
	ids, column, err := st.findIDs(o, s, loose)
	// Activations of rows that were left out do no harm, if ids tell which they are.
	if spare := column.Values != nil && o.Where != nil; !s.fits(st.rows()) && !spare {
		first := st.parts[0].members[0]
		have, hint := fmt.Sprintf("the array %s has", first), "save one row of activations for each row of the table"
		if len(st.parts) > 1 {
			have = fmt.Sprintf("this and %d more files have", len(st.parts)-1)
		} else if s.fits(first.Shape[1]) {
			hint = "its second axis has that length, so swap the first two axes"
		}
		if s.total != len(s.Lines) {
			hint = fmt.Sprintf("Options.Where keeps %d of them; %s", len(s.Lines), hint)
		}
		return fmt.Errorf("%s %d rows, but %s has %d; %s", have, st.rows(), s.name, s.total, hint)
	}
	switch {
	case err != nil:
		return err
	case column.Values != nil:
		s.note("Rows are joined to activations by " + column.Name)
		return st.joinByID(ids, column, s)
	case ids == nil && o.ID != "":
		return errors.New("there is no member ids to join Options.ID to; name the array of ids with Options.IDs")
	case ids == nil:
		s.note("Rows and activations are paired in order, as there are no ids")
	case o.IDs != "":
		return fmt.Errorf("%s has no column id to join Options.IDs to; name the column with Options.ID", s.name)
	default:
		s.Assumef("the activations have the ids %s but no column of the table matches them, so rows and activations were paired in order; "+
			"if their orders differ, import it with the column of ids named", ids)
	}
	if st.source = s.origin; st.rows() != s.total {
		st.source = list.UpTo(st.rows())
	}
	return nil
}

// idList is an array of ids, over all of a stack's files.
type idList struct {
	*arrays.Array // the first file's
	labels        []string
}

// findIDs returns the stack's ids and the column that they match. Either may be absent.
func (st *stack) findIDs(o Options, s *sheet, loose []*arrays.Array) (*idList, table.Column, error) {
	var none table.Column
	own := slices.Concat(st.parts[0].Arrays, loose)
	member := namedIDs(own, o, s)
	if o.IDs != "" && member == nil {
		name, inner := splitMember(o.IDs)
		other, err := arrays.Open(name)
		if err != nil {
			return nil, none, fmt.Errorf("Options.IDs %s is none of its members, %s, nor another file of arrays: %w", o.IDs, describeAll(own), err)
		}
		defer other.Close()
		i := slices.IndexFunc(other.Arrays, func(m *arrays.Array) bool { return m.Name == inner || inner == "" && len(other.Arrays) == 1 })
		if i < 0 {
			return nil, none, fmt.Errorf("Options.IDs must name one of %s, as FILE:MEMBER", describeAll(other.Arrays))
		}
		member = other.Arrays[i]
	}
	columns := s.Columns
	if o.ID != "" {
		column, err := s.Column(o.ID)
		if err != nil {
			return nil, none, fmt.Errorf("%s has %w", s.name, err)
		}
		columns = []table.Column{column}
	}
	if member == nil {
		return st.idsByValue(own, columns, s)
	}
	column, found := s.First(cmp.Or(o.ID, member.Name), strings.TrimSuffix(member.Name, "s"), "id")
	if !found {
		ids, column, err := st.idsByValue([]*arrays.Array{member}, columns, s)
		return cmp.Or(ids, &idList{Array: member}), column, err
	}
	ids, err := st.readIDs(member)
	return ids, column, err
}

// namedIDs finds the ids by their name among the arrays.
func namedIDs(all []*arrays.Array, o Options, s *sheet) *arrays.Array {
	names := []string{o.IDs}
	if o.IDs == "" {
		id := cmp.Or(o.ID, "id")
		names = []string{id, id + "s", "ids", "id"}
		for _, c := range s.Columns {
			if o.ID == "" && strings.HasSuffix(c.Name, "_id") && table.Distinct(c.Labels()) == len(s.Lines) {
				names = append(names, c.Name, c.Name+"s")
			}
		}
	}
	for _, name := range names {
		for _, m := range all {
			if strings.EqualFold(m.Name, name) && (o.IDs != "" || len(m.Shape) == 1) {
				return m
			}
		}
	}
	return nil
}

var idLike = regexp.MustCompile(`(?i)(^|[^a-z])(u?u?ids?|idx|index|indices|keys?)$`)

// idsByValue looks for an array of distinct ids that holds every value of a column.
// Whole numbers match by chance, so they count only under a name that says ids.
func (st *stack) idsByValue(all []*arrays.Array, columns []table.Column, s *sheet) (found *idList, column table.Column, err error) {
	for _, m := range all {
		ids, err := st.readIDs(m)
		if err != nil || table.Distinct(ids.labels) < len(ids.labels) || !m.IsText() && !idLike.MatchString(m.Name) {
			continue
		}
		if found == nil && idLike.MatchString(m.Name) {
			found = ids
		}
		sorted := slices.Sorted(slices.Values(ids.labels))
		absent := func(id string) bool { _, ok := slices.BinarySearch(sorted, id); return !ok }
		for _, c := range columns {
			switch values := c.Labels(); {
			case slices.ContainsFunc(values, absent) || table.Distinct(values) < len(values):
			case column.Values == nil:
				found, column = ids, c
			case ids == found && !slices.Equal(values, column.Labels()):
				return nil, table.Column{}, fmt.Errorf("the ids %s match both the column %s and %s; name one with Options.ID", m, column.Name, c.Name)
			}
		}
	}
	if column.Values != nil && !found.IsText() && len(columns) > 1 {
		s.Assumef("rows were joined to activations by the column %s, whose numbers match the ids %s; import it with the column of ids named, to confirm or change that", column.Name, found)
	}
	return found, column, nil
}

// readIDs reads an array and, if it is in the first of several batches, its namesakes in the others.
func (st *stack) readIDs(first *arrays.Array) (*idList, error) {
	ids := &idList{Array: first}
	read := func(m *arrays.Array, rows int) error {
		if m.Kind != arrays.Label || !slices.Equal(m.Shape, []int{rows}) {
			return fmt.Errorf("the ids %s must be %d integers or strings; save them as numpy.array(ids, dtype=str), since pickles are never loaded", m, rows)
		}
		labels, err := m.Labels()
		ids.labels = append(ids.labels, labels...)
		return err
	}
	if !slices.Contains(st.parts[0].Arrays, first) {
		return ids, read(first, st.rows())
	}
	for _, p := range st.parts {
		i := slices.Index(names(p.Arrays), first.Name)
		if i < 0 {
			return nil, fmt.Errorf("%s lacks the ids %q that the first batch has", p.path, first.Name)
		}
		if err := read(p.Arrays[i], p.rows()); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (st *stack) joinByID(ids *idList, column table.Column, s *sheet) error {
	places := map[string]int{}
	for place, id := range ids.labels {
		if earlier, repeated := places[id]; repeated {
			return fmt.Errorf("id %.80q is repeated in %s, at rows %d and %d; ids must be unique", id, ids, earlier, place)
		}
		places[id] = place
	}
	lines := map[string]int{}
	for row, id := range column.Labels() {
		place, found := places[id]
		if !found {
			return fmt.Errorf("%s, %s: id %.80q is missing from %s; both must hold the same ids, spelt alike", s.name, s.Place(row), id, ids)
		}
		if earlier, repeated := lines[id]; repeated {
			return fmt.Errorf("id %.80q is repeated in %s, on %s and %s; ids must be unique", id, s.name, s.Place(earlier), s.Place(row))
		}
		lines[id] = row
		st.source = append(st.source, place)
	}
	return nil
}
