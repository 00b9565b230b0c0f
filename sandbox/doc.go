// Package sandbox runs an embedded Postgres and a real local Pinot, for trying Decant and for its tests.
//
// Each service keeps its files in its own subfolder of a data folder, so one data folder can serve both.
// Neither outlives the process that started it, however that process ends.
package sandbox
