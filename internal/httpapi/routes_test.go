package httpapi

import (
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

func TestEveryRouteIsReachableAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/http-api.md")
	must.NoError(t, err)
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
