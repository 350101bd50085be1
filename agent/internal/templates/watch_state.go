package templates

import "slices"

// maxTroubles bounds the notes of one outage, whose errors may all differ.
const maxTroubles = 3

// changedSince reports whether any of the lookups has an answer other than that seen.
func (ws *watches) changedSince(seen versions) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for q, version := range seen {
		if w, ok := ws.all[q]; ok && w.version != version {
			return true
		}
	}
	return false
}

// catchUp marks the latest answers as seen.
func (ws *watches) catchUp(seen versions) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for q := range seen {
		if w, ok := ws.all[q]; ok {
			seen[q] = w.version
		}
	}
}

func (ws *watches) keepOnly(read versions) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for q, w := range ws.all {
		if _, ok := read[q]; ok {
			continue
		}
		w.stop()
		delete(ws.all, q)
		if q.Kind == lookupFile {
			ws.files--
		}
	}
}

// troubles lists why the server is not answering.
func (ws *watches) troubles() []string {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	var troubles []string
	for _, w := range ws.all {
		if w.trouble != "" {
			troubles = append(troubles, w.trouble)
		}
	}
	slices.Sort(troubles)
	troubles = slices.Compact(troubles)
	return troubles[:min(len(troubles), maxTroubles)]
}
