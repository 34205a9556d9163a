"""The full-text index, which `assets/search.js` reads."""
