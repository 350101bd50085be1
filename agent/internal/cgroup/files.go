package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// setting is a value for one of a group's files.
type setting struct {
	dir, file, value string
	optional         bool // the kernel may be built without it
}

func apply(settings []setting) error {
	for _, s := range settings {
		err := write(s.dir, s.file, s.value)
		if err != nil && (!s.optional || !errors.Is(err, fs.ErrNotExist)) {
			return fmt.Errorf("setting the cgroup's %s to %s: %w", s.file, s.value, err)
		}
	}
	return nil
}

func write(dir, name, value string) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}

func read(dir, name string) (string, error) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(data)), err
}

// readCounters reads a file whose lines are each a name and a number.
func readCounters(dir, name string) (map[string]uint64, error) {
	text, err := read(dir, name)
	counters := map[string]uint64{}
	for line := range strings.SplitSeq(text, "\n") {
		key, value, _ := strings.Cut(line, " ")
		counters[key], _ = strconv.ParseUint(value, 10, 64)
	}
	return counters, err
}

func megabytes(count int) string { return strconv.FormatInt(int64(count)<<20, 10) }

func coreList(cores []int) string {
	var names []string
	for _, core := range cores {
		names = append(names, strconv.Itoa(core))
	}
	return strings.Join(names, ",")
}
