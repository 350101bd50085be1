package volumes

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/structs"
)

// entry is what the node remembers of a volume.
type entry struct {
	ID        string
	Namespace string
	Name      string
	HostPath  string `json:",omitempty"` // if it is registered
	Done      uint64 // the RequestIndex of the last request that succeeded
	// Abandoned means that the server no longer lists it. The entry stays, to
	// tell an operator what the folder held.
	Abandoned bool `json:",omitempty"`
}

func entryOf(v *structs.DynamicVolume) entry {
	return entry{ID: v.ID, Namespace: v.Namespace, Name: v.Name, HostPath: v.HostPath, Done: v.RequestIndex}
}

// book keeps the entries, each in a file, so that volumes can be found with no server.
type book struct {
	dir    string
	logger hclog.Logger

	mu      sync.Mutex
	entries map[string]entry
	changed chan struct{} // closed and replaced at each change
}

const entrySuffix = ".json"

// openBook passes over what it cannot read, which the server's list puts back.
func openBook(dir string, logger hclog.Logger) *book {
	b := &book{dir: dir, logger: logger, entries: map[string]entry{}, changed: make(chan struct{})}
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		logger.Warn("cannot read the records of volumes", "error", err)
	}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), entrySuffix) {
			continue
		}
		var e entry
		if err := atomicfile.Load(filepath.Join(dir, file.Name()), &e); err != nil {
			logger.Warn("cannot read the record of a volume", "error", err)
			continue
		}
		b.entries[e.ID] = e
	}
	return b
}

func (b *book) file(id string) string { return filepath.Join(b.dir, id+entrySuffix) }

// find also returns a channel that is closed when the answer may differ.
func (b *book) find(namespace, name string) (_ entry, found bool, changed <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.entries {
		if !e.Abandoned && e.Namespace == namespace && e.Name == name {
			return e, true, b.changed
		}
	}
	return entry{}, false, b.changed
}

func (b *book) get(id string) (entry, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e, found := b.entries[id]
	return e, found
}

// done reports whether the last request about a volume has been carried out.
func (b *book) done(v *structs.DynamicVolume) bool {
	e, found := b.get(v.ID)
	return found && e.Done == v.RequestIndex
}

// put stores an entry, unless it cannot be saved.
func (b *book) put(e entry) error {
	if err := b.save(e); err != nil {
		return err
	}
	b.set(e)
	return nil
}

// note stores an entry that holds whether or not it can be saved.
func (b *book) note(e entry) {
	if err := b.save(e); err != nil {
		b.logger.Warn("cannot save the record of a volume", "id", e.ID, "error", err)
	}
	b.set(e)
}

func (b *book) save(e entry) error {
	if err := os.Mkdir(b.dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return atomicfile.Save(b.file(e.ID), e)
}

func (b *book) set(e entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries[e.ID] = e
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *book) remove(id string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.entries, id)
	if err := os.Remove(b.file(id)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// align makes names mean what the server takes them to mean.
func (b *book) align(volumes []*structs.DynamicVolume) {
	listed := map[string]bool{}
	for _, v := range volumes {
		listed[v.ID] = true
	}
	for _, e := range b.unlisted(listed) {
		b.abandon(e)
	}
	for _, v := range volumes {
		if e, _ := b.get(v.ID); v.State == structs.VolumeReady && e != entryOf(v) && checkIDs(v.ID) == nil {
			b.note(entryOf(v))
		}
	}
}

func (b *book) unlisted(listed map[string]bool) (entries []entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.entries {
		if !listed[e.ID] && !e.Abandoned {
			entries = append(entries, e)
		}
	}
	return entries
}

func (b *book) abandon(e entry) {
	if e.HostPath == "" {
		b.logger.Warn("the server no longer lists a volume; its data is kept, and can be registered", "name", e.Name, "record", b.file(e.ID))
		e.Abandoned = true
		b.note(e)
	} else if err := b.remove(e.ID); err != nil {
		b.logger.Warn("cannot remove the record of a volume", "id", e.ID, "error", err)
	}
}
