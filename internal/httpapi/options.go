package httpapi

import "net/http"

// Options is what an operator may tune of the API. Its zero value is the defaults.
type Options struct{}

func withLimits(_ Config, next http.Handler) http.Handler { return next }
