#pragma once

#define ACES 1
#define REINHARD 2

float luminance(vec3 color) {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

vec3 tonemap(vec3 color) {
#if defined(TONEMAP) && TONEMAP == ACES
    // Krzysztof Narkowicz's fit of the ACES curve.
    return clamp(color * (2.51 * color + 0.03) / (color * (2.43 * color + 0.59) + 0.14), 0.0, 1.0);
#else
    return color / (1.0 + luminance(color));
#endif
}
