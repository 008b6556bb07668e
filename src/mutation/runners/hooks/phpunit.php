<?php

// PHP runs this as it starts. If the program is PHPUnit, it asks for a report for git artel.

declare(strict_types=1);

(static function (): void {
    $arguments = $_SERVER['argv'] ?? [];
    $isRunner = preg_match('/(phpunit|pest)[-.\d]*(\.phar)?$/', $arguments[0] ?? '') === 1;
    if ($isRunner && getenv('ARTEL_INSIDE_A_RUNNER') === false) {
        putenv('ARTEL_INSIDE_A_RUNNER=1');
        array_splice($arguments, 1, 0, ['--log-junit', dirname(__DIR__) . '/' . uniqid() . '.xml']);
        $_SERVER['argv'] = $arguments;
    }
})();
