//! ROSS's distributions. Each keeps the order of ROSS's arithmetic, which decides the last bit.

use std::f64::consts::E;

use super::{NO_SPARE, Stream};

// Rust's own gamma function is not stable, and only the C library's agrees with ROSS to the bit.
#[allow(unsafe_code)]
unsafe extern "C" {
    safe fn tgamma(x: f64) -> f64;
}

/// 2π, to as many places as ROSS has it.
#[allow(clippy::approx_constant)]
const TURN: f64 = 6.28318530718;

impl Stream {
    /// A whole number in `low..=high`. One draw; but if `high < low`, none, and the result is 0.
    #[inline]
    pub fn integer(&mut self, low: i64, high: i64) -> i64 {
        let end = high.saturating_add(1);
        if end <= low {
            return 0;
        }
        low.wrapping_add_unsigned((self.uniform() * end.abs_diff(low) as f64) as u64)
    }

    /// A whole number in `low..=high`. One draw; but if `high + 1 < low`, none, and the result
    /// is 0.
    #[inline]
    pub fn unsigned(&mut self, low: u64, high: u64) -> u64 {
        match high.saturating_add(1).checked_sub(low) {
            Some(span) => low.wrapping_add((self.uniform() * span as f64) as u64),
            None => 0,
        }
    }

    /// An index in `0..count`, as [`integer`](Stream::integer) gives it. One draw, unless `count`
    /// is 0.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        self.integer(0, count as i64 - 1) as usize
    }

    /// One draw.
    #[inline]
    pub fn exponential(&mut self, mean: f64) -> f64 {
        -mean * self.uniform().ln()
    }

    /// One draw.
    pub fn pareto(&mut self, shape: f64, scale: f64) -> f64 {
        scale / self.uniform().powf(1.0 / shape)
    }

    /// One draw.
    pub fn weibull(&mut self, mean: f64, shape: f64) -> f64 {
        let scale = mean / tgamma(1.0 + 1.0 / shape);
        scale * (-self.uniform().ln()).powf(1.0 / shape)
    }

    /// The successes in `trials` trials. One draw for each trial.
    pub fn binomial(&mut self, trials: u64, chance: f64) -> u64 {
        (0..trials).map(|_| u64::from(self.uniform() <= chance)).sum()
    }

    /// The trials up to and including the first success. As many draws as the result.
    ///
    /// # Panics
    /// Unless `chance` is positive.
    #[track_caller]
    pub fn geometric(&mut self, chance: f64) -> u64 {
        assert!(chance > 0.0, "a geometric draw with the chance {chance} would never end");
        let mut trials = 1;
        while self.uniform() > chance {
            trials += 1;
        }
        trials
    }

    /// One draw more than the result.
    ///
    /// # Panics
    /// If `mean` is NaN or above about 745, where `exp(-mean)` is 0.
    #[track_caller]
    pub fn poisson(&mut self, mean: f64) -> u64 {
        let floor = (-mean).exp();
        assert!(floor > 0.0, "a Poisson draw with the mean {mean} would never end");
        let (mut count, mut level) = (0, self.uniform());
        while level >= floor {
            count += 1;
            level *= self.uniform();
        }
        count
    }

    /// Two draws for each round of rejection sampling, or one in all if `shape` is 1.
    ///
    /// # Panics
    /// Unless `shape` is positive and finite.
    #[track_caller]
    pub fn gamma(&mut self, shape: f64, scale: f64) -> f64 {
        assert!(shape > 0.0 && shape.is_finite(), "a gamma draw cannot have the shape {shape}");
        if shape == 1.0 {
            return self.exponential(scale);
        }
        let round = if shape > 1.0 { cheng_round } else { ahrens_dieter_round };
        loop {
            if let Some(accepted) = round(shape, self.uniform(), self.uniform()) {
                return scale * accepted;
            }
        }
    }

    /// ROSS's normal distribution, which makes two draws and none in turn, and keeps a value in
    /// between.
    ///
    /// [`reverse`](Stream::reverse) does not restore that value. Either save a clone of the stream
    /// and put it back, or use [`reversible_normal`](Stream::reversible_normal).
    pub fn normal(&mut self, mean: f64, deviation: f64) -> f64 {
        let (standard, spare) = match self.spare() {
            Some(spare) => (spare, NO_SPARE),
            None => {
                let (first, second) = self.normal_pair();
                (first, second.to_bits())
            }
        };
        self.cursor.spare = spare;
        mean + standard * deviation
    }

    /// The exponential of [`normal`](Stream::normal), and as hard to undo.
    pub fn lognormal(&mut self, mean: f64, deviation: f64) -> f64 {
        self.normal(mean, deviation).exp()
    }

    /// A normal distribution that keeps nothing. Two draws.
    pub fn reversible_normal(&mut self, mean: f64, deviation: f64) -> f64 {
        mean + self.normal_pair().0 * deviation
    }

    fn normal_pair(&mut self) -> (f64, f64) {
        let (radius, angle) = ((-2.0 * self.uniform().ln()).sqrt(), TURN * self.uniform());
        (radius * angle.sin(), radius * angle.cos())
    }

    pub(super) fn spare(&self) -> Option<f64> {
        (self.cursor.spare != NO_SPARE).then(|| f64::from_bits(self.cursor.spare))
    }
}

/// Cheng's algorithm GB, for shapes above 1.
fn cheng_round(shape: f64, first: f64, second: f64) -> Option<f64> {
    const THETA: f64 = 4.5;
    let spread = 1.0 / (2.0 * shape - 1.0).sqrt();
    let logit = spread * (first / (1.0 - first)).ln();
    let (candidate, z) = (shape * logit.exp(), first * first * second);
    let w = (shape - 4_f64.ln()) + (shape + 1.0 / spread) * logit - candidate;
    (w + (1.0 + THETA.ln()) - THETA * z >= 0.0 || w >= z.ln()).then_some(candidate)
}

/// Ahrens and Dieter's algorithm GS, for shapes below 1.
fn ahrens_dieter_round(shape: f64, first: f64, second: f64) -> Option<f64> {
    let bound = (E + shape) / E;
    let scaled = bound * first;
    if scaled <= 1.0 {
        let candidate = scaled.powf(1.0 / shape);
        (second <= (-candidate).exp()).then_some(candidate)
    } else {
        let candidate = -((bound - scaled) / shape).ln();
        (second <= candidate.powf(shape - 1.0)).then_some(candidate)
    }
}
