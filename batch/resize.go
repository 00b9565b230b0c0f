package batch

// Resize returns a slice of n elements with any content, in s's memory if that is large enough. A new one has room to
// spare, for a slightly larger use next time.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}
