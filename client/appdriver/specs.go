package appdriver

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sched/drover/jobspec"
	"github.com/drover-sched/drover/structs"
)

// spec is an app as its files describe it, in the order of their names. It never changes.
type spec struct {
	key     string
	jobs    []*structs.Job
	volumes []*structs.VolumeSpec
}

var (
	jobSuffixes    = []string{".nomad.hcl", ".nomad.json", ".nomad"}
	volumeSuffixes = []string{".volume.hcl", ".volume.json"}
	// With no dash doubled or at an end, no two pairs of key and instance make one namespace.
	namePattern = regexp.MustCompile(`^[A-Za-z0-9]+(-[A-Za-z0-9]+)*$`)
)

// maxNameBytes lets a key and an instance ID fit a namespace's name together.
const maxNameBytes = 63

func checkName(what, name string) error {
	if len(name) > maxNameBytes || !namePattern.MatchString(name) {
		return structs.ErrInvalid.Withf("%.80q is not %s; use up to %d letters, digits and single dashes between them", name, what, maxNameBytes)
	}
	return nil
}

func cutAnySuffix(name string, suffixes []string) (string, bool) {
	for _, suffix := range suffixes {
		if stem, found := strings.CutSuffix(name, suffix); found {
			return stem, true
		}
	}
	return name, false
}

func loadSpecs(dir string, vars []string) (map[string]*spec, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, &Error{Op: "New", Err: err}
	}
	specs := map[string]*spec{}
	for _, entry := range entries {
		s, err := loadSpec(filepath.Join(dir, entry.Name()), vars)
		if s == nil {
			continue
		}
		if err == nil && specs[s.key] != nil {
			err = structs.ErrInvalid.Withf("%s has two apps of this key", dir)
		}
		if err != nil {
			return nil, &Error{Op: "New", App: s.key, Err: err}
		}
		specs[s.key] = s
	}
	if len(specs) == 0 {
		return nil, &Error{Op: "New", Err: structs.ErrInvalid.Withf("%s has no app: a directory KEY, or a file KEY.nomad.hcl", dir)}
	}
	return specs, nil
}

// loadSpec returns nil for what is not meant as an app, such as a README.
func loadSpec(path string, vars []string) (*spec, error) {
	key, isJob := cutAnySuffix(filepath.Base(path), jobSuffixes)
	s := &spec{key: key}
	info, err := os.Stat(path) // which follows a link
	switch {
	case strings.HasPrefix(key, "."):
		return nil, nil
	case err != nil:
	case info.IsDir():
		err = s.addFolder(path, vars)
	case isJob:
		err = s.addJob(path, vars)
	case filepath.Ext(path) == ".hcl":
		err = structs.ErrInvalid.Withf("%s is not named as an app; call a job KEY.nomad.hcl, and give an app with volumes a directory", path)
	default:
		return nil, nil
	}
	if err != nil {
		return s, err
	}
	return s, checkName("an app's key", key)
}

func (s *spec) addFolder(dir string, vars []string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		_, isJob := cutAnySuffix(path, jobSuffixes)
		_, isVolume := cutAnySuffix(path, volumeSuffixes)
		switch {
		case entry.IsDir(), strings.HasPrefix(entry.Name(), "."):
		case isJob:
			err = s.addJob(path, vars)
		case isVolume:
			err = s.addVolume(path)
		case filepath.Ext(path) == ".hcl":
			err = structs.ErrInvalid.Withf("%s is neither NAME.nomad.hcl nor NAME.volume.hcl; rename it, or move it to a subdirectory", path)
		}
		if err != nil {
			return err
		}
	}
	if len(s.jobs) == 0 {
		return structs.ErrInvalid.Withf("%s has no job file, such as NAME.nomad.hcl", dir)
	}
	return nil
}

func (s *spec) addJob(path string, vars []string) error {
	job, err := jobspec.Load(path, jobspec.Options{Vars: vars, IgnoreUndeclaredVars: true, BaseDir: filepath.Dir(path)})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(s.jobs, func(other *structs.Job) bool { return other.ID == job.ID }) {
		return structs.ErrInvalid.Withf("%s: another file of the app has the job %q", path, job.ID)
	}
	s.jobs = append(s.jobs, job)
	return nil
}

func (s *spec) addVolume(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	volume, err := jobspec.ParseVolume(path, text)
	switch {
	case err != nil:
		return err
	case volume.ID != "" || volume.SnapshotID != "":
		return structs.ErrInvalid.Withf("%s: each instance has new volumes of its own; remove id and snapshot_id", path)
	case s.volume(volume.Name) != nil:
		return structs.ErrInvalid.Withf("%s: another file of the app has the volume %q", path, volume.Name)
	}
	s.volumes = append(s.volumes, volume)
	return nil
}

// volume returns nil for a name that no file has, such as that of a static volume.
func (s *spec) volume(name string) *structs.VolumeSpec {
	if i := slices.IndexFunc(s.volumes, func(v *structs.VolumeSpec) bool { return v.Name == name }); i >= 0 {
		return s.volumes[i]
	}
	return nil
}
