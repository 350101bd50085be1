// Package layout has only tests. They hold the module to its architecture: imports
// point one way, deciding code is pure, and the exported API is documented and only grows.
package layout
