package belief

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/internal/list"
)

// An Update is how one observation changed the log-odds of one value against another.
type Update struct {
	Episode, Step  int
	Value, Against string
	Bayes          float64 // the change that the observation warrants: its log-likelihood ratio
	Belief         float64 // the change that was made

	source origin
}

// Updates is a set of updates to measure together.
type Updates []Update

// Updates compares each row with the one before it in its episode, for every
// pair of values that are still possible. A pair with a probability of exactly 0
// has no log-odds, and is left out.
func (b Belief) Updates() (Updates, error) {
	exact, err := b.of.Exact()
	if err != nil {
		return nil, err
	}
	var updates Updates
	steps, previous, source := steps(b.of.rec), map[int]int{}, b.origin()
	for row, episode := range b.of.episodes {
		before, seen := previous[episode]
		previous[episode] = row
		if !seen || steps[row] <= steps[before] {
			continue
		}
		warranted, made := exact.change(before, row), b.change(before, row)
		for z := 0; warranted != nil && z < len(made); z++ {
			for other := z + 1; other < len(made); other++ {
				u := Update{episode, steps[row], b.of.values[z], b.of.values[other], warranted[z] - warranted[other], made[z] - made[other], source}
				if list.Finite(u.Bayes) && list.Finite(u.Belief) {
					updates = append(updates, u)
				}
			}
		}
	}
	if len(updates) == 0 {
		return nil, undefined("%s has no two steps of an episode with a %s belief (`beliefscope record matrix-rounds --model MODEL --out DIR` has)", b.of.rec.Name, b.name)
	}
	return updates, nil
}

// change gives the change in each value's log-probability, or nil if a row has none.
func (b Belief) change(before, after int) []float64 {
	if b.probs[before] == nil || b.probs[after] == nil {
		return nil
	}
	logs := make([]float64, len(b.probs[after]))
	for z := range logs {
		logs[z] = math.Log(b.probs[after][z]) - math.Log(b.probs[before][z])
	}
	return logs
}

// Steps lists the steps at which there are updates, in order.
func (u Updates) Steps() []int {
	seen := map[int]bool{}
	var steps []int
	for _, update := range u {
		if !seen[update.Step] {
			seen[update.Step], steps = true, append(steps, update.Step)
		}
	}
	slices.Sort(steps)
	return steps
}

// At keeps the updates of the given steps.
func (u Updates) At(steps ...int) Updates {
	var kept Updates
	for _, update := range u {
		if slices.Contains(steps, update.Step) {
			kept = append(kept, update)
		}
	}
	return kept
}

// BCC, the Bayesian coherence coefficient, is the correlation between the changes
// warranted and those made: 1 for Bayes, and 0 for a belief that never moves.
// Each pair counts in both orders, so the order of the values does not matter.
func (u Updates) BCC() (stats.Estimate, error) {
	episodes, sums, err := u.byEpisode()
	if err != nil {
		return stats.Estimate{}, err
	}
	return stats.Bootstrap(episodes, func(rows []int) float64 { return correlation(sums, rows) })
}

// Slope is the change made per unit of change warranted: 1 for Bayes, and less
// for a belief that updates too little.
func (u Updates) Slope() (stats.Estimate, error) {
	episodes, sums, err := u.byEpisode()
	if err != nil {
		return stats.Estimate{}, err
	}
	return stats.Ratio(each(sums, func(s products) float64 { return s.xy }), each(sums, func(s products) float64 { return s.xx }), episodes)
}

// Fall is the BCC at the step early minus that at the step late.
func (u Updates) Fall(early, late int) (stats.Estimate, error) {
	return contrast([]float64{1, -1}, u.At(early), u.At(late))
}

// FallBeyond is this Fall minus that of other updates in the same episodes, such
// as those of the [Belief.Matched] Bayesian.
func (u Updates) FallBeyond(other Updates, early, late int) (stats.Estimate, error) {
	return contrast([]float64{1, -1, -1, 1}, u.At(early), u.At(late), other.At(early), other.At(late))
}

// contrast is a weighted sum of BCCs, which are resampled by the same episodes.
func contrast(weights []float64, sets ...Updates) (stats.Estimate, error) {
	var episodes []int
	place := map[int]int{}
	sums := make([][]products, len(sets)) // by set, then episode
	for _, u := range slices.Concat(sets...) {
		if _, seen := place[u.Episode]; !seen {
			place[u.Episode], episodes = len(episodes), append(episodes, u.Episode)
		}
	}
	for i, set := range sets {
		own, ownSums, err := set.byEpisode()
		if err != nil {
			return stats.Estimate{}, err
		}
		sums[i] = make([]products, len(episodes))
		for j, episode := range own {
			sums[i][place[episode]] = ownSums[j]
		}
	}
	return stats.Bootstrap(episodes, func(rows []int) (total float64) {
		for i, weight := range weights {
			total += weight * correlation(sums[i], rows)
		}
		return total
	})
}

// products holds sums over updates, with x the change warranted and y that made.
type products struct{ xx, xy, yy float64 }

// negligible is a sum of squares that rounding alone can give.
const negligible = 1e-8

func (u Updates) byEpisode() (episodes []int, sums []products, err error) {
	place := map[int]int{}
	var warranted float64
	for _, update := range u {
		i, seen := place[update.Episode]
		if !seen {
			i, place[update.Episode] = len(sums), len(sums)
			episodes, sums = append(episodes, update.Episode), append(sums, products{})
		}
		sums[i].xx += update.Bayes * update.Bayes
		sums[i].xy += update.Bayes * update.Belief
		sums[i].yy += update.Belief * update.Belief
		warranted += update.Bayes * update.Bayes
	}
	if warranted < negligible {
		return nil, nil, undefined("none of %d updates warrants a change", len(u))
	}
	return episodes, sums, nil
}

func correlation(sums []products, rows []int) float64 {
	var total products
	for _, row := range rows {
		total.xx += sums[row].xx
		total.xy += sums[row].xy
		total.yy += sums[row].yy
	}
	if total.yy < negligible {
		return 0
	}
	return total.xy / math.Sqrt(total.xx*total.yy)
}

// Chart plots the change made against the change warranted, with a colour for
// each step. Of more than 2,000 updates it shows an evenly spaced sample.
func (u Updates) Chart() chart.Chart {
	stride := (len(u) + 1999) / 2000
	var points []chart.Point
	var source string
	for i := 0; i < len(u); i += stride {
		source = u[i].source.label
		points = append(points, chart.Point{
			X: u[i].Bayes, Y: u[i].Belief, Series: "step " + strconv.Itoa(u[i].Step), Recording: u[i].source.address,
			Tip: map[string]string{"episode": strconv.Itoa(u[i].Episode), "step": strconv.Itoa(u[i].Step), "odds of": u[i].Value + " against " + u[i].Against},
		})
	}
	return chart.Chart{
		Title: "Each update beside Bayes' rule", Subtitle: fmt.Sprintf("%s%d of %d updates", source, len(points), len(u)),
		X: chart.Axis{Title: "change warranted (log-likelihood ratio)"}, Y: chart.Axis{Title: "change made (log-odds)"},
		Layers: []chart.Layer{{Mark: chart.Diagonal, Name: "Bayes"}, {Mark: chart.Scatter, Points: points}},
	}
}
