package figures

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/data"
)

// episodesTip is the line of a point's tooltip that holds its n.
const episodesTip = "episodes"

// labelled makes a picture say, wherever it is shown alone, whose it is and how it was measured.
func (b *builder) labelled(c chart.Chart, subtitle string) chart.Chart {
	c.Subtitle = cmp.Or(c.Subtitle, subtitle)
	if len(b.used) > 0 && !slices.ContainsFunc(b.used, func(rec *data.Recording) bool { return !rec.Manifest.Model.Player }) {
		c.Subtitle = "Positive control, not a replication. " + c.Subtitle
	}
	if b.departures != nil {
		c.Subtitle += ". Exploratory: " + strings.Join(b.departures, "; ")
	}
	if c.Facets.Notes == nil {
		c.Facets.Notes = panelSizes(c)
	}
	return c
}

// subtitle names each model that was opened, with its episodes.
func (b *builder) subtitle() string {
	var models []string
	counts := map[string][]int{}
	for _, rec := range b.used {
		name := strings.Replace(b.model(rec), modelOpponents, "", 1)
		if counts[name] == nil {
			models = append(models, name)
		}
		counts[name] = append(counts[name], episodeCount(rec))
	}
	for i, name := range models {
		models[i] = name + ": " + sampleSize(counts[name])
	}
	return strings.Join(models, "; ") + " episodes"
}

func sampleSize(counts []int) string {
	fewest, most := slices.Min(counts), slices.Max(counts)
	if fewest == most {
		return fmt.Sprint("n = ", most)
	}
	return fmt.Sprintf("n = %d to %d", fewest, most)
}

// panelSizes gives each panel's n: the episodes behind its estimates or, in a
// scatter of episodes, its points.
func panelSizes(c chart.Chart) map[string]string {
	counts := map[string][]int{}
	for _, layer := range c.Layers {
		scattered := map[string]int{}
		for _, p := range layer.Points {
			if n, _ := strconv.Atoi(p.Tip[episodesTip]); n > 0 && p.Facet != "" {
				counts[p.Facet] = append(counts[p.Facet], n)
			} else if layer.Mark == chart.Scatter && p.Facet != "" {
				scattered[p.Facet]++
			}
		}
		for panel, n := range scattered {
			counts[panel] = append(counts[panel], n)
		}
	}
	if len(counts) == 0 {
		return nil
	}
	sizes := map[string]string{}
	for panel, ns := range counts {
		sizes[panel] = sampleSize(ns)
	}
	return sizes
}
