package httpapi

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

func TestEveryRouteIsReachableAndDocumented(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	must.NoError(t, err)
	var manual []byte
	for _, page := range pages {
		text, err := os.ReadFile(page)
		must.NoError(t, err)
		manual = append(manual, text...)
	}
	router, seen := newRouter(routes), map[string]bool{}
	for _, want := range routes {
		verb, _, _ := strings.Cut(string(want.method), ",")
		path := strings.NewReplacer("{id}", ":id", "{id...}", ":id").Replace(want.pattern)
		must.MapNotContainsKey(t, seen, verb+path)
		seen[verb+path] = true

		found, err := router.find(&call{w: httptest.NewRecorder(), r: httptest.NewRequest(verb, path, nil)})
		must.NoError(t, err)
		must.Eq(t, want.pattern, found.pattern)
		must.True(t, strings.Contains(string(manual), "`"+verb+" "+path+"`"), must.Sprint(verb, " ", path, " is not documented"))
	}
}
