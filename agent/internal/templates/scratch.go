package templates

// scratch is a template's notepad, for one rendering. Its content is behind a
// function, so that no way of printing it gets round the limit on a value's size.
type scratch struct{ notes func() dict }

func newScratch() scratch {
	notes := dict{}
	return scratch{func() dict { return notes }}
}

// Key reports whether a key is set.
func (s scratch) Key(key string) bool {
	_, ok := s.notes()[key]
	return ok
}

func (s scratch) Get(key string) any { return s.notes()[key] }

func (s scratch) Set(key string, value any) string {
	s.notes()[key] = value
	return ""
}

// SetX sets a key unless it is set already.
func (s scratch) SetX(key string, value any) string {
	if s.Key(key) {
		return ""
	}
	return s.Set(key, value)
}

func (s scratch) MapSet(key, inner string, value any) (string, error) {
	m, err := s.mapAt(key)
	if err == nil {
		m[inner] = value
	}
	return "", err
}

// MapSetX sets a key of a map unless it is set already.
func (s scratch) MapSetX(key, inner string, value any) (string, error) {
	m, err := s.mapAt(key)
	if _, set := m[inner]; err == nil && !set {
		m[inner] = value
	}
	return "", err
}

// MapValues lists a map's values, in the order of their keys.
func (s scratch) MapValues(key string) ([]any, error) {
	if !s.Key(key) {
		return nil, nil
	}
	m, err := s.mapAt(key)
	return sortedValues(m), err
}

func (s scratch) mapAt(key string) (dict, error) {
	s.SetX(key, dict{})
	m, ok := s.Get(key).(dict)
	if !ok || m == nil {
		return nil, failf("that key does not hold a map")
	}
	return m, nil
}
