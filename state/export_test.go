package state

// CommandTypes is every command that the log can hold.
var CommandTypes = commandTypes

// KeptEvents is how many events a store keeps.
const KeptEvents = keptEvents
