package templates

import (
	"bytes"
	"fmt"
	"os"
)

// Rendering is a template's file as it stands, for another allocation to start
// from without a server. It may hold secrets.
type Rendering struct {
	Data, Stamp []byte
}

// Renderings returns one for each template, in their order.
func (s *Set) Renderings() ([]Rendering, error) {
	var all []Rendering
	for _, t := range s.targets {
		data, _, err := s.disk.ReadFile(t.Destination, maxValueBytes)
		if err != nil {
			return nil, fmt.Errorf("template %q: cannot read its file: %w", t.Destination, err)
		}
		stamp, _ := os.ReadFile(s.stampFile(t)) // Without one it is only rendered again sooner.
		all = append(all, Rendering{data, stamp})
	}
	return all, nil
}

// Install writes what the same templates gave in another allocation, so that
// [Set.Resume] can follow. That one's ID, which is part of its folders' paths,
// becomes this one's.
func (s *Set) Install(all []Rendering, fromAllocID string) error {
	if len(all) != len(s.targets) {
		return fmt.Errorf("%d files were kept for %d templates", len(all), len(s.targets))
	}
	for i, t := range s.targets {
		data := bytes.ReplaceAll(all[i].Data, []byte(fromAllocID), []byte(s.config.AllocID))
		err := s.disk.WriteFile(t.Destination, data, t.mode, t.owner)
		if err == nil {
			err = s.saveStamp(t, all[i].Stamp)
		}
		if err != nil {
			return fmt.Errorf("template %q: cannot write its file: %w", t.Destination, err)
		}
	}
	return nil
}
