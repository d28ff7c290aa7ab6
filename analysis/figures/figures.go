package figures

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/chart"
	"beliefscope/data"
)

// A Figure is a chart of what was measured, with the paper's claims about it.
type Figure struct {
	ID    string
	Paper string // the paper's title and arXiv number
	// ShortPaper is Paper without its subtitle.
	ShortPaper string
	Title      string // the finding in a few words
	Finding    string // what the paper claims, in a sentence
	Claims     []Claim
	// Describes marks a figure of a paper that holds no finding to reproduce, such as a map.
	Describes bool
	// Comparisons set measurements beside the paper's numbers, without a verdict.
	Comparisons []Comparison

	chart   chart.Chart
	further []chart.Chart
	// lead holds the pictures of the most capable subject alone, if there are others. Without
	// it, second is the place, among all charts, of one that tells the finding beside the first.
	lead            []chart.Chart
	second          int
	warnings, notes []string
}

// New makes a figure of your own, which shows in a cell as the papers' do.
func New(finding string, picture chart.Chart, claims ...Claim) Figure {
	claims = slices.Clone(claims)
	for i := range claims {
		claims[i].Leads = claims[i].Deciding
	}
	return Figure{Finding: finding, Claims: claims, chart: picture}
}

// Chart returns the main picture, with every subject.
func (f Figure) Chart() chart.Chart { return f.chart }

// Charts returns any further pictures: parts of the figure that need other axes.
func (f Figure) Charts() []chart.Chart { return slices.Clone(f.further) }

// Warnings lists what the reader should know, such as a game that was not recorded.
func (f Figure) Warnings() []string { return slices.Clone(f.warnings) }

// Notes lists what probes say of their own fits, in recordings on which no finding rests.
func (f Figure) Notes() []string { return slices.Clone(f.notes) }

// Frame returns the claims, one to a row.
func (f Figure) Frame() dataframe.DataFrame {
	return dataframe.New(
		column(f.Claims, "measure", series.String, func(c Claim) string { return c.Measure }),
		column(f.Claims, "model", series.String, func(c Claim) string { return c.Model }),
		column(f.Claims, "paper", series.String, func(c Claim) string { return c.Published }),
		column(f.Claims, "ours", series.Float, func(c Claim) float64 { return c.Ours.Value }),
		column(f.Claims, "low", series.Float, func(c Claim) float64 { return c.Ours.Low }),
		column(f.Claims, "high", series.Float, func(c Claim) float64 { return c.Ours.High }),
		column(f.Claims, "n", series.Int, func(c Claim) int { return c.Ours.Episodes }),
		column(f.Claims, "missing", series.Int, func(c Claim) int { return c.Missing }),
		column(f.Claims, "agrees_if", series.String, func(c Claim) string { return c.Expected.String() }),
		column(f.Claims, "verdict", series.String, func(c Claim) string { return string(c.Verdict()) }),
		column(f.Claims, "deciding", series.Bool, func(c Claim) bool { return c.Deciding }),
		column(f.Claims, "reason", series.String, Claim.Reason),
	)
}

func column[T any](claims []Claim, name string, kind series.Type, field func(Claim) T) series.Series {
	values := make([]T, len(claims))
	for i, c := range claims {
		values[i] = field(c)
	}
	return series.New(values, kind, name)
}

// Inputs says what to draw figures from. The zero value means the recordings
// that data.List finds by default, minus those of planted agents and trained players.
type Inputs struct {
	// Dirs are recordings, or folders of recordings.
	Dirs []string
	// Recordings are drawn as well as those in Dirs.
	Recordings []*data.Recording
	// Method changes how the figures measure.
	Method Method
}

// Build draws a figure from the recordings in dirs, or from the shipped ones.
func Build(id string, dirs ...string) (Figure, error) { return Inputs{Dirs: dirs}.Build(id) }

// BuildFrom draws a figure from recordings that are already open, such as a
// planted agent's.
func BuildFrom(id string, recordings ...*data.Recording) (Figure, error) {
	if len(recordings) == 0 {
		return Figure{}, fmt.Errorf("figure %s: give BuildFrom a recording; Build finds the shipped ones", id)
	}
	return Inputs{Recordings: recordings}.Build(id)
}

// Open returns one recording of an experiment, for taking a figure apart: that of
// the first trained model by name, with scripted opponents and unshuffled types if there is one.
func (in Inputs) Open(experiment string) (*data.Recording, error) {
	e, err := newEvaluation(in, Figure{})
	if err != nil {
		return nil, err
	}
	found, err := e.subjects(named(experiment))
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(found, func(a, b subject) int { return strings.Compare(a.Label(), b.Label()) })
	plain := slices.IndexFunc(found, func(s subject) bool {
		return !hasModelOpponents(s.Recording) && !isUntrained(s.Recording) && s.Manifest.Settings["shuffle_types"] != true
	})
	return found[max(0, plain)].Recording, nil
}

// Build draws a figure from the inputs, or finds it in the cache.
func (in Inputs) Build(id string) (Figure, error) {
	i := slices.IndexFunc(catalog, func(d entry) bool { return d.heading().ID == id })
	if i < 0 {
		return Figure{}, fmt.Errorf("there is no figure %q: choose from %s", id, strings.Join(append(IDs(), OwnIDs()...), ", "))
	}
	f := catalog[i].heading()
	f.Paper, f.ShortPaper = papers[catalog[i].paper][0], papers[catalog[i].paper][1]
	e, err := newEvaluation(in, f)
	if err == nil {
		f, err = e.cached(catalog[i])
	}
	if err != nil {
		return Figure{}, fmt.Errorf("figure %s: %w", id, err)
	}
	return f, nil
}

// IDs lists the papers' figures, paper by paper.
func IDs() []string { return listed(true) }

// OwnIDs lists the figures that belong to no paper.
func OwnIDs() []string { return listed(false) }

func listed(ofPapers bool) (ids []string) {
	for _, d := range catalog {
		if (d.paper != noPaper) == ofPapers {
			ids = append(ids, d.heading().ID)
		}
	}
	return ids
}

type paper int

const (
	brokenLinks paper = iota
	knowingAndDoing
	strategyNotPayoffs
	noPaper
)

// papers holds each one's title, in full and in short.
var papers = [...][2]string{
	{"Why Do LLMs Struggle in Strategic Play? Broken Links Between Observations, Beliefs, and Actions (arXiv 2605.00226)", "Why Do LLMs Struggle in Strategic Play? (arXiv 2605.00226)"},
	{"Do LLMs Act on What They Know? From Partner Representations to Cooperative Actions (arXiv 2610.08129)", "Do LLMs Act on What They Know? (arXiv 2610.08129)"},
	{"Strategy, Not Payoffs: A Behavioural Embedding of Normal-Form Games (arXiv 2607.27536)", "Strategy, Not Payoffs (arXiv 2607.27536)"},
	noPaper: {},
}

type entry struct {
	paper paper
	declaration
}

var catalog []entry

// declare adds a paper's findings to the catalog, in order. Each paper's file calls it from init.
func declare(p paper, findings ...declaration) {
	for _, f := range findings {
		catalog = append(catalog, entry{p, f})
	}
	slices.SortStableFunc(catalog, func(a, b entry) int { return cmp.Compare(a.paper, b.paper) })
}
