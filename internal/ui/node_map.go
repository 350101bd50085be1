package ui

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The map has three scales, so that its size in bytes hardly grows with the cluster.
const (
	maxTiles = 48  // nodes, each with its name
	maxCells = 600 // nodes, each a small link; more are drawn in bands, one for each shade
	// maxRegions is how many datacenters are drawn apart. More are drawn as one.
	maxRegions = 24
	// minColumns is the width of the bands in nodes, which doubles until the map is at most half as tall as wide.
	minColumns = 100
)

// measure is the resource by which the map is coloured. Empty means the fuller of the two.
type measure string

var measures = []measure{"cpu", "memory"}

func (m measure) percentOf(n *nodeRow) int {
	switch m {
	case "cpu":
		return n.CPU.Percent()
	case "memory":
		return n.Memory.Percent()
	}
	return max(n.CPU.Percent(), n.Memory.Percent())
}

// shade is a node's colour on the map: an index of shadeNames.
type shade int

var shadeNames = []string{"empty", "under 25%", "25–49%", "50–74%", "75–89%", "90% or more", "closed", "not up"}

const (
	shadeClosed shade = 6 // up, and taking no new work
	shadeNotUp  shade = 7
)

// Name is for the legend, and for the link to the nodes of a shade.
func (s shade) Name() string { return shadeNames[s] }

func shadeOfUse(percent int) shade {
	above, _ := slices.BinarySearch([]int{0, 24, 49, 74, 89}, percent)
	return shade(above)
}

func (m measure) shadeOf(n *nodeRow) shade {
	switch n.State {
	case nodeReady:
		return max(shadeOfUse(m.percentOf(n)), shade(min(n.Allocations, 1)))
	case nodeDraining, nodeMaintenance, nodeIneligible:
		return shadeClosed
	}
	return shadeNotUp
}

type nodeMap struct {
	Scale   string // "tiles", "cells" or "bands"
	Regions []mapRegion
	Legend  []string
}

// mapRegion is a datacenter. It has either cells or bands.
type mapRegion struct {
	Name          string
	Nodes         int
	Cells         []mapCell
	Bands         []mapBand
	Columns, Rows int
}

type mapCell struct {
	Node    *nodeRow
	Shade   shade
	Percent int
}

// mapBand is all the nodes of a shade, as one dashed line with a dash for each.
type mapBand struct {
	Shade      shade
	Nodes      int
	Path, Link string
}

func (v *visit) mapOf(nodes []*nodeRow, by measure) nodeMap {
	m, regions := nodeMap{Scale: "bands", Legend: shadeNames}, map[string][]*nodeRow{}
	switch {
	case len(nodes) <= maxTiles:
		m.Scale = "tiles"
	case len(nodes) <= maxCells:
		m.Scale = "cells"
	}
	for _, node := range nodes {
		regions[node.Datacenter] = append(regions[node.Datacenter], node)
	}
	if len(regions) > maxRegions {
		regions = map[string][]*nodeRow{"": nodes}
	}
	columns := minColumns
	for columns*columns < 2*len(nodes) {
		columns *= 2
	}
	for _, name := range slices.Sorted(maps.Keys(regions)) {
		region := mapRegion{Name: name, Nodes: len(regions[name]), Columns: columns, Rows: (len(regions[name]) + columns - 1) / columns}
		if m.Scale == "bands" {
			region.Bands = v.bandsOf(region, regions[name], by)
		} else {
			for _, node := range regions[name] {
				region.Cells = append(region.Cells, mapCell{node, by.shadeOf(node), by.percentOf(node)})
			}
		}
		m.Regions = append(m.Regions, region)
	}
	return m
}

func (v *visit) bandsOf(region mapRegion, nodes []*nodeRow, by measure) (bands []mapBand) {
	counts := make([]int, len(shadeNames))
	for _, node := range nodes {
		counts[by.shadeOf(node)]++
	}
	first := 0
	for s, count := range counts {
		if count > 0 {
			link := v.narrowed("datacenter", region.Name, "use", shadeNames[s])
			bands = append(bands, mapBand{shade(s), count, bandPath(first, count, region.Columns), link})
			first += count
		}
	}
	return bands
}

// bandPath runs through some cells of a grid in reading order, with a stroke for each row.
func bandPath(first, count, columns int) string {
	var path strings.Builder
	for at, end := first, first+count; at < end; {
		length := min(columns-at%columns, end-at)
		fmt.Fprintf(&path, "M%d %d.5h%d", at%columns, at/columns, length)
		at += length
	}
	return path.String()
}
