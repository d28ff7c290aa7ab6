package parquet

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"beliefscope/internal/table"
)

// A node is a field of the schema. The library's own assembly of rows is not used: it
// loses the order of fields and keys, and the logical types.
type node struct {
	*parquet.Column
	key        []byte
	children   []*node
	first, end int // the range of its leaves
	logical    format.LogicalTypeValue
	classes    []string // the names of its codes, if Hugging Face's Datasets saved them
}

// values holds, for each leaf, what is left of one row.
type values [][]parquet.Value

func schemaOf(file *parquet.File) *node {
	// The library's schema drops some logical types, such as float16.
	declared := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	leaves := 0
	var build func(c *parquet.Column, feature any) *node
	build = func(c *parquet.Column, feature any) *node {
		n := &node{Column: c, key: append(appendText(nil, c.Name()), ':'), first: leaves}
		if list, ok := feature.([]any); ok && len(list) == 1 {
			feature = list[0]
		}
		about, _ := feature.(map[string]any)
		if inner, ok := about["feature"].(map[string]any); ok && about["_type"] != nil {
			about = inner
		}
		for _, child := range c.Columns() {
			inner, named := about[child.Name()]
			if !named {
				inner = about // the child only wraps a list
			}
			n.children = append(n.children, build(child, inner))
		}
		if c.Leaf() {
			if n.logical = declared[leaves].LogicalType.Value; n.logical == nil && c.Type().LogicalType() != nil {
				n.logical = c.Type().LogicalType().Value // older files give a converted type instead
			}
			names, _ := about["names"].([]any)
			for _, name := range names {
				n.classes = append(n.classes, table.Label(name))
			}
			leaves++
		}
		n.end = leaves
		return n
	}
	var datasets struct{ Info struct{ Features any } }
	text, _ := file.Lookup("huggingface")
	_ = json.Unmarshal([]byte(text), &datasets) // most files have none
	return build(file.Root(), datasets.Info.Features)
}

// skipped reports whether the next value is null or an empty list, and passes over it if so.
func (n *node) skipped(row values) bool {
	if n.first < n.end && row[n.first][0].DefinitionLevel() >= n.MaxDefinitionLevel() {
		return false
	}
	for i := n.first; i < n.end; i++ {
		row[i] = row[i][1:]
	}
	return true
}

// appendField spells the node's next value, which is a list or a map if the node repeats.
func (n *node) appendField(line []byte, row values) []byte {
	if !n.Repeated() {
		if n.skipped(row) {
			return append(line, "null"...)
		}
		return n.appendContent(line, row)
	}
	isMap := len(n.children) == 2 && (n.Name() == "key_value" || n.Name() == "map")
	brackets := map[bool]string{false: "[]", true: "{}"}[isMap]
	line = append(line, brackets[0])
	for more := !n.skipped(row); more; {
		switch {
		case isMap:
			key := n.children[0].appendField(nil, row)
			if key[0] != '"' {
				key = appendText(nil, string(key))
			}
			line = n.children[1].appendField(append(append(line, key...), ':'), row)
		case len(n.children) == 1 && (n.Name() == "list" || n.Name() == "bag"):
			line = n.children[0].appendField(line, row)
		default:
			line = n.appendContent(line, row)
		}
		if rest := row[n.first]; len(rest) > 0 && rest[0].RepetitionLevel() == n.MaxRepetitionLevel() {
			line = append(line, ',')
		} else {
			more = false
		}
	}
	return append(line, brackets[1])
}

// isWrapper reports whether the node is the group that holds a list's or a map's repeated field.
func (n *node) isWrapper() bool {
	return n.Depth() > 0 && len(n.children) == 1 && n.children[0].Repeated()
}

// appendContent spells one value that is known to be there.
func (n *node) appendContent(line []byte, row values) []byte {
	if n.Leaf() {
		v := row[n.first][0]
		row[n.first] = row[n.first][1:]
		return n.appendValue(line, v)
	}
	if n.isWrapper() {
		return n.children[0].appendField(line, row)
	}
	line = append(line, '{')
	for _, child := range n.children {
		// A null struct is left out, or it would be a column beside those of its fields.
		if child.Leaf() || child.Repeated() || child.isWrapper() || !child.skipped(row) {
			line = append(child.appendField(append(line, child.key...), row), ',')
		}
	}
	return append(bytes.TrimSuffix(line, []byte(",")), '}')
}
